"""Small inputs for the tests of the service."""

POOL = """\
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 3
  allocatable: {cpu: 4, memory: 16Gi}
  zones: [a, b]
"""

WEB = """\
# The shop's front end.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 5  # enough for a weekday
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - {name: web, image: web, resources: {requests: {cpu: 2}}}
"""

PASSWORD = "aHVudGVyMi1odW50ZXIy"

SECRET = f"""\
apiVersion: v1
kind: Secret
metadata: {{name: database}}
data:
  password: {PASSWORD}
"""

KUBECONFIG = f"""\
apiVersion: v1
kind: Config
clusters: [{{name: prod, cluster: {{server: "https://prod.invalid"}}}}]
users: [{{name: me, user: {{token: {PASSWORD}}}}}]
"""


def joined(*documents):
    return "---\n".join(documents)


SHOP = joined(POOL, WEB)


def jobs(count):
    """Short pods, ten to a second, on a pool that has room for them."""
    stream = f"""\
apiVersion: kubesim/v1
kind: PodStream
metadata: {{name: job}}
spec:
  count: {count}
  arrivals: {{every: 100ms}}
  runtime: {{uniform: {{min: 1s, max: 5s}}}}
  template:
    spec:
      containers:
      - {{name: job, image: job, resources: {{requests: {{cpu: 100m}}}}}}
"""
    return joined(POOL, stream)


# Computes for minutes, so a test can act on it while it runs.
ENDLESS = jobs(5_000_000)
# Takes several chunks.
LONG = jobs(8000)


def padded(text, size_bytes=2_200_000):
    """The same input, but too big for a web process to parse."""
    line = "#" * 99 + "\n"
    return text + line * (size_bytes // len(line))
