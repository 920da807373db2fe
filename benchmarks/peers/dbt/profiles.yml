bench:
  target: bench
  outputs:
    bench:
      type: postgres
      host: "{{ env_var('BENCH_HOST') }}"
      port: "{{ env_var('BENCH_PORT') | int }}"
      user: "{{ env_var('BENCH_USER') }}"
      password: "{{ env_var('BENCH_PASSWORD') }}"
      dbname: "{{ env_var('BENCH_DBNAME') }}"
      schema: bench
      threads: 2
