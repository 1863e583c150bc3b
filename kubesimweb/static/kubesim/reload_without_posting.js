// A form that was refused is the answer to a POST. Reloading would send the same stale form again,
// but once its entry in the history is replaced, a reload fetches the page anew.
history.replaceState(null, "", location.href);
