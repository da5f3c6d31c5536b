apiVersion: v1
kind: Namespace
metadata:
  name: billing
  labels:
    fleetward.dev/templates: "true"
---
apiVersion: v1
kind: ServiceAccount
metadata: { name: api, namespace: billing }
---
apiVersion: v1
kind: ConfigMap
metadata: { name: api, namespace: billing }
data:
  CURRENCY: EUR
---
apiVersion: apps/v1
kind: Deployment
metadata: { name: api, namespace: billing }
spec:
  selector:
    matchLabels: { app: api }
  template:
    metadata:
      labels: { app: api }
    spec:
      serviceAccountName: api
      containers:
        - name: api
          image: nginx:1.27
          envFrom:
            - configMapRef: { name: api }
