# Lints all Python, and checks the types of all but tests.
.ci/pip ruff mypy
git ls-files '*.py' | xargs ruff check --no-cache --line-length 120
git ls-files '*.py' | { grep -v '/tests/' || true; } |
  xargs --no-run-if-empty mypy --strict --ignore-missing-imports --cache-dir target/mypy
