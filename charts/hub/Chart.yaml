apiVersion: v2
name: fleetward-hub
description: The Fleetward hub agent, which sends objects to member clusters
type: application
version: 0.1.0
appVersion: 0.1.0
# The suffix admits vendors' versions, such as 1.30.4-eks-a737599.
kubeVersion: ">=1.30.0-0"
