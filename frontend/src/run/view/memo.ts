/** Remembers a function's last answer, for as long as it is given the very same arguments. */
export function memo<Given extends unknown[], Answer>(compute: (...given: Given) => Answer) {
  let last: { given: Given; answer: Answer } | undefined;
  return (...given: Given): Answer => {
    if (!last?.given.every((value, index) => Object.is(value, given[index]))) {
      last = { given, answer: compute(...given) };
    }
    return (last as { answer: Answer }).answer;
  };
}
