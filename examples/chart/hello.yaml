apiVersion: v1
kind: Namespace
metadata:
  name: hello
---
apiVersion: fleetward.dev/v1
kind: Chart
metadata:
  name: hello
  namespace: hello
spec:
  source:
    # Replace this with the address that `fleetward sandbox publish` prints.
    repository: https://charts.example.com
    name: hello
    version: 1.0.0
---
apiVersion: fleetward.dev/v1
kind: Override
metadata:
  name: hello
  namespace: hello
spec:
  placement: hello
  entries:
    - values:
        greeting: Hello from {{cluster.name}}
---
apiVersion: fleetward.dev/v1
kind: Placement
metadata:
  name: hello
  namespace: hello
spec:
  resources:
    - kind: Chart
      name: hello
  clusters:
    names: ["*"]
