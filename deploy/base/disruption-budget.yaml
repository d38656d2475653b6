apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: foyer
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: foyer}
