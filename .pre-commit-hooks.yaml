- id: stepdrill
  name: stepdrill
  description: Find the failure paths in your GitHub Actions workflows that do not work
  language: rust
  entry: stepdrill check
  # A script or an action is drilled through the workflows that use it.
  pass_filenames: false
  files: ^\.github/(workflows/|stepdrill)|(^|/)action\.ya?ml$|\.(ba)?sh$
