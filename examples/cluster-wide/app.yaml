apiVersion: v1
kind: Namespace
metadata:
  name: team-a
  labels:
    pod-security.kubernetes.io/enforce: baseline
---
apiVersion: v1
kind: ResourceQuota
metadata: { name: team-a, namespace: team-a }
spec:
  hard: { pods: "50" }
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: { name: team-a }
value: 1000
