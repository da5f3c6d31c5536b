apiVersion: v1
kind: Namespace
metadata:
  name: reports
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: jobs
  namespace: reports
  labels:
    # Members get the Job below. On the hub it is only text, so it does not run there.
    fleetward.dev/envelope: "true"
data:
  first-report.yaml: |
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: first-report
    spec:
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: report
              image: busybox:1.37
              command: [date]
