# UNTESTED: this example has not been run on a cluster. docs/clusters.md explains it.
# Needs Kubernetes 1.29 or later, NVIDIA's device plugin, and a
# ReadWriteMany volume that holds the model and supports flock.
apiVersion: batch/v1
kind: Job
metadata:
  name: gclpr-grid
spec:
  completionMode: Indexed
  completions: 8 # the N of --shard
  parallelism: 8
  backoffLimitPerIndex: 5 # a retried pod resumes from its last batch
  podReplacementPolicy: Failed # never two pods on one piece
  podFailurePolicy:
    rules:
      - action: Ignore # an eviction is no fault of the task's
        onPodConditions: [{type: DisruptionTarget}]
      - action: FailIndex # a wrong call, or a kill for memory, would only happen again
        onExitCodes: {operator: In, values: [2, 137]}
  template:
    spec:
      restartPolicy: Never
      securityContext: {fsGroup: 1000} # the image's group
      tolerations:
        - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
      containers:
        - name: grid
          image: registry.example.com/gclpr:latest # built from the Dockerfile
          workingDir: /data
          env:
            - name: INDEX
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          command: [gclpr, grid, model.gclpr]
          args:
            - --axes=x,y
            - --bounds=0,0,400000,400000
            - --size=40000x40000
            - --backend=cuda # fail, and do not crawl, if the GPU does not work
            - --shard=$(INDEX)/8
            - --output=piece-$(INDEX).tif
          resources:
            limits: {nvidia.com/gpu: 1, cpu: 8, memory: 8Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: gclpr-data}
