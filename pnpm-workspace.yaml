packages:
  - packages/*
  - e2e
allowBuilds:
  esbuild: false
