# For promtool test rules. ALERTS lists whatever fires, so each test also shows what does not.
rule_files: [../prometheus/alerts.yml]

tests:
  - name: healthy, with an idle pool, a replica down and a stranger's requests
    interval: 1m
    input_series:
      - {series: 'up{job="ork", instance="a"}', values: 1+0x40}
      - {series: 'up{job="ork", instance="b"}', values: 0+0x40}
      - {series: ork_event_queue_age_seconds, values: 1+0x40}
      - {series: 'ork_webhooks_total{outcome="stored"}', values: 0+1x40}
      - {series: 'ork_webhooks_total{outcome="bad_signature"}', values: 0+1x40}
      - {series: 'ork_webhooks_total{outcome="store_failed"}', values: 3+0x40}
      - {series: ork_jobs_queued, values: 2+0x40}
      - {series: ork_job_queue_age_seconds, values: 30+0x40}
      - {series: 'ork_runners_online{pool="cpu"}', values: 1+0x40}
      - {series: 'ork_runners_online{pool="gpu"}', values: 0+0x40}
      - {series: 'ork_github_quota_remaining{installation="1", resource="core"}', values: 900+0x40}
      - {series: 'ork_github_quota_limit{installation="1", resource="core"}', values: 5000+0x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 40m, exp_samples: []}

  - name: everything is wrong
    interval: 1m
    input_series:
      - {series: 'up{job="ork"}', values: 0+0x40}
      - {series: ork_event_queue_age_seconds, values: 0+60x40}
      - {series: 'ork_webhooks_total{outcome="stored"}', values: 9+0x40}
      - {series: 'ork_webhooks_total{outcome="bad_signature"}', values: 0+1x40}
      - {series: 'ork_webhooks_total{outcome="store_failed"}', values: 0+1x40}
      - {series: ork_jobs_queued, values: 2+0x40}
      - {series: ork_job_queue_age_seconds, values: 0+60x40}
      - {series: 'ork_github_quota_remaining{installation="1", resource="core"}', values: 400+0x40}
      - {series: 'ork_github_quota_limit{installation="1", resource="core"}', values: 5000+0x40}
    promql_expr_test:
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{alertname="OrkDown"}', value: 1}
          - {labels: '{alertname="OrkEventsWait"}', value: 1}
          - {labels: '{alertname="OrkWebhooksLost"}', value: 1}
          - {labels: '{alertname="OrkWebhookSecretWrong"}', value: 1}
          - {labels: '{alertname="OrkNoRunners"}', value: 1}
          - {labels: '{alertname="OrkJobsWait"}', value: 1}
          - {labels: '{alertname="OrkGitHubQuotaLow"}', value: 1}
