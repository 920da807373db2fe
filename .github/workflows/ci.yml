name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # .ci/run installs Debian's packages. Ubuntu's Chromium is a snap.
    container:
      image: python:3.11.15-bookworm
      options: --init --shm-size=1g
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: .ci/run

  compose:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - name: Start the lab with no settings
        run: docker compose up --build --wait
      - name: Start it again as the runner's user, with the same data and passwords
        run: docker compose down && make up
      - run: python3 compose/smoke.py
      - name: A run publishes while Loki is down
        run: docker compose stop loki && make medallion ARGS="scenario 6"
      - name: A mounted product is published, and what is written to its folder is the runner's
        run: |
          make down
          export MEDALLION_PRODUCT="$RUNNER_TEMP/shop"
          echo "MEDALLION_PRODUCT=$MEDALLION_PRODUCT" >> "$GITHUB_ENV"
          mkdir -p "$MEDALLION_PRODUCT/inbox"
          printf 'id\n1\n2\n' > "$MEDALLION_PRODUCT/inbox/orders.csv"
          cat > "$MEDALLION_PRODUCT/product.yaml" <<'END'
          name: shop
          owner: sales-data
          datasets:
            orders: {source: {files: inbox/orders.csv}, key: [id], columns: {id: {type: integer}}}
          gold:
            total: {sql: select count(*) as orders from orders}
          END
          make up
          make medallion ARGS=run
          docker compose exec -T code touch written
          test -O "$MEDALLION_PRODUCT/written"
      - if: failure()
        run: docker compose ps --all && docker compose logs --tail=200
