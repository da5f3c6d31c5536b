apiVersion: v2
name: fleetward-member
description: The Fleetward member agent, which joins a hub and applies what is placed on this cluster
type: application
version: 0.1.0
appVersion: 0.1.0
# The suffix admits vendors' versions, such as 1.30.4-eks-a737599.
kubeVersion: ">=1.30.0-0"
