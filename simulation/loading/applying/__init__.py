"""What `kubectl apply` does to an object that exists. The loader, what-ifs and runs all use it.

| File | Job |
|---|---|
| `field_sets.py` | Which fields of an object were last applied, without their values |
| `three_way.py` | The merge of the live object, those fields and the new manifest |
| `defaults.py` | A pod template less the API server's defaults, so that two can be compared |
| `immutable.py` | The changes that the API server refuses |
| `update.py` | All of these, for one manifest over one object |
| `versions.py` | An input that has an object more than once |
"""
