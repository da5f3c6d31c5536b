# RBAC cannot leave subresources out of a wildcard, so this denies the agent exec, attach, port-forward and the
# proxies whatever its roles say. It is in the chart, unlike the guards, so that the agent cannot change it.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: fleetward-hub-no-connect
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
    fleetward.dev/component: no-connect
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: ["*"]
        apiVersions: ["*"]
        operations: [CONNECT]
        resources: ["*/*"]
  validations:
    - expression: {{ printf "request.userInfo.username != 'system:serviceaccount:%s:fleetward-hub'" .Release.Namespace | quote }}
      reason: Forbidden
      message: the Fleetward hub agent may not connect to nodes, pods or services
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: fleetward-hub-no-connect
  labels:
    {{- include "fleetward-hub.labels" . | nindent 4 }}
    fleetward.dev/component: no-connect
spec:
  policyName: fleetward-hub-no-connect
  validationActions: [Deny]
