# UNTESTED: this example has not been run on a cluster. Apply it once grid.yaml is complete.
apiVersion: batch/v1
kind: Job
metadata:
  name: gclpr-merge
spec:
  backoffLimit: 2
  template:
    spec:
      restartPolicy: Never
      securityContext: {fsGroup: 1000} # the image's group
      containers:
        - name: merge
          image: registry.example.com/gclpr:latest # built from the Dockerfile
          workingDir: /data
          command: [sh, -c, exec gclpr merge piece-*.tif -o map.tif]
          resources:
            limits: {cpu: 8, memory: 4Gi}
          volumeMounts:
            - {name: data, mountPath: /data}
      volumes:
        - name: data
          persistentVolumeClaim: {claimName: gclpr-data}
