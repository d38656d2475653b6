apiVersion: v1
kind: Service
metadata:
  name: foyer
spec:
  # The admin port is left out, so that no ingress can reach it.
  ports:
    - {name: http, port: 80, targetPort: http}
