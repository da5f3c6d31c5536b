apiVersion: v1
kind: Namespace
metadata:
  name: shop
  labels:
    # The hub only holds these objects: it starts no pods for them.
    fleetward.dev/templates: "true"
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  namespace: shop
  labels:
    app: shop
data:
  GREETING: Welcome to the shop
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
  labels:
    app: shop
spec:
  replicas: 2
  selector:
    matchLabels:
      app: shop
  template:
    metadata:
      labels:
        app: shop
    spec:
      containers:
        - name: web
          image: nginx:1.27
          ports:
            - containerPort: 80
          envFrom:
            - configMapRef:
                name: web
---
apiVersion: v1
kind: Service
metadata:
  name: web
  namespace: shop
  labels:
    app: shop
spec:
  selector:
    app: shop
  ports:
    - port: 80
