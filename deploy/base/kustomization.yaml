apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - disruption-budget.yaml

labels:
  - pairs: {app.kubernetes.io/name: foyer}
    includeSelectors: true

configMapGenerator:
  - name: foyer
    files: [foyer.yaml]
    # Running pods reload the file, so a change needs no rollout.
    options: {disableNameSuffixHash: true}
