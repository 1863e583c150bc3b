# Whatever begins with CANARY is a password, and what begins with PLAIN is another setting.
apiVersion: kubesim/v1
kind: NodePool
metadata: {name: general}
spec:
  count: 2
  allocatable: {cpu: 4, memory: 8Gi}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  mail.conf: |
    relay = PLAIN-relay
    password = CANARY-mail
---
apiVersion: queues.example.org/v1
kind: Broker
metadata: {name: orders}
spec:
  admin: {user: PLAIN-user, apiKey: CANARY-broker}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  annotations:
    kubectl.kubernetes.io/last-applied-configuration: |
      {"spec": {"containers": [{"env": [{"name": "DB_PASSWORD", "value": "CANARY-former"}]}]}}
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: web
        image: web:1
        command: [serve, --token, CANARY-flag]
        env:
        - {name: LOG_LEVEL, value: PLAIN-debug}
        - {name: DB_PASSWORD, value: CANARY-env}  # Rotated each May
        - {name: CACHE, value: "redis://:CANARY-url@cache:6379"}
        resources:
          requests: {cpu: 500m}
        livenessProbe:
          httpGet:
            port: 80
            httpHeaders:
            - {name: X-Api-Key, value: CANARY-probe}
