version: "2"
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert, unparam]
  settings:
    # Imports point down the table in docs/architecture.md.
    depguard:
      rules:
        engine:
          list-mode: lax
          files:
            - "${base-path}/{kernels,solver,cpu,cuda,regimes}/**"
            - "${base-path}/internal/{array,longitude,memory,parallel}/**"
            - "!$test"
          deny:
            - {pkg: github.com/gclpr/gclpr, desc: the engine knows nothing of specs or estimators}
          allow:
            - github.com/gclpr/gclpr/kernels
            - github.com/gclpr/gclpr/solver
            - github.com/gclpr/gclpr/cpu
            - github.com/gclpr/gclpr/cuda
            - github.com/gclpr/gclpr/regimes
            - github.com/gclpr/gclpr/internal/array
            - github.com/gclpr/gclpr/internal/memory
            - github.com/gclpr/gclpr/internal/parallel
        library:
          list-mode: lax
          files:
            - "${base-path}/*.go"
            - "${base-path}/internal/{calibrate,config,crossval,dataset,dispatch,ensemble,estimator,family,gap,holdout,importance,impute,likelihood,modelfile,reach,score,setting,trend,tune}/**"
            - "!$test"
          deny:
            - {pkg: github.com/gclpr/gclpr, desc: "the library knows nothing of the command or its files"}
          allow:
            - github.com/gclpr/gclpr/kernels
            - github.com/gclpr/gclpr/solver
            - github.com/gclpr/gclpr/cpu
            - github.com/gclpr/gclpr/cuda
            - github.com/gclpr/gclpr/regimes
            - github.com/gclpr/gclpr/internal/array
            - github.com/gclpr/gclpr/internal/memory
            - github.com/gclpr/gclpr/internal/parallel
            - github.com/gclpr/gclpr/internal/calibrate
            - github.com/gclpr/gclpr/internal/config
            - github.com/gclpr/gclpr/internal/crossval
            - github.com/gclpr/gclpr/internal/dataset
            - github.com/gclpr/gclpr/internal/dispatch
            - github.com/gclpr/gclpr/internal/ensemble
            - github.com/gclpr/gclpr/internal/estimator
            - github.com/gclpr/gclpr/internal/family
            - github.com/gclpr/gclpr/internal/gap
            - github.com/gclpr/gclpr/internal/holdout
            - github.com/gclpr/gclpr/internal/importance
            - github.com/gclpr/gclpr/internal/impute
            - github.com/gclpr/gclpr/internal/likelihood
            - github.com/gclpr/gclpr/internal/longitude
            - github.com/gclpr/gclpr/internal/modelfile
            - github.com/gclpr/gclpr/internal/reach
            - github.com/gclpr/gclpr/internal/score
            - github.com/gclpr/gclpr/internal/setting
            - github.com/gclpr/gclpr/internal/trend
            - github.com/gclpr/gclpr/internal/tune
        shared:
          list-mode: lax
          files:
            - "${base-path}/internal/estimator/*.go"
            - "${base-path}/internal/{calibrate,config,crossval,dataset,dispatch,ensemble,family,gap,holdout,importance,impute,likelihood,modelfile,reach,score,setting,trend,tune}/**"
            - "!$test"
          deny:
            - {pkg: github.com/gclpr/gclpr/internal/estimator/, desc: what estimators share knows no one estimator}
    misspell:
      ignore-rules: [neighbours]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
