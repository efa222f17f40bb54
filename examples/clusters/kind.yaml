# A laptop: kind with two worker nodes, cert-manager and Slinky's operator. Each worker needs a node of its own.
#   gcoslurm render kind.yaml | helm install dev oci://ghcr.io/slinkyproject/charts/slurm -n hpc --create-namespace -f -
platform: {type: kubernetes, namespace: hpc, release_name: dev}
controller: {state_storage_size: 1Gi}
restapi: {replicas: 1}
partitions:
  # Without KEDA and Prometheus, set min_nodes to 2.
  cpu: {cpu: 2, memory: 2Gi, min_nodes: 1, max_nodes: 2}
pod_templates:
  controller:
    metadata:
      labels: {release: prometheus}  # kube-prometheus-stack selects the ServiceMonitor by its release name
    spec:
      containers:
        - name: slurmctld
          resources:
            requests: {cpu: 100m, memory: 256Mi}
