# Alerts on the App's /metrics, for a scrape job named "ork" that reaches every replica.
groups:
  - name: ork
    rules:
      - alert: OrkDown
        expr: absent(up{job="ork"} == 1)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of ork answers, so pull requests that require its checks cannot merge.
          description: Read the App's log. If it exits with 2, its last line names the setting to mend.

      - alert: OrkEventsWait
        expr: max(ork_event_queue_age_seconds) > 600
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: A webhook has waited {{ $value | humanizeDuration }} to be handled.
          description: Look in the App's log for errors from GitHub or the database.

      - alert: OrkWebhooksLost
        expr: sum by (outcome) (increase(ork_webhooks_total{outcome="store_failed"}[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: ork could not store a webhook, and GitHub does not send one twice.
          description: Check the database and /readyz.

      # Anyone can send a bad signature, so that alone says nothing.
      - alert: OrkWebhookSecretWrong
        expr: >-
          sum(increase(ork_webhooks_total{outcome="bad_signature"}[30m])) > 5
          unless sum(increase(ork_webhooks_total{outcome=~"stored|ignored"}[30m])) > 0
        labels: {severity: warning}
        annotations:
          summary: Every recent webhook has had a bad signature.
          description: Make ORK_WEBHOOK_SECRET the same as the secret in the App's settings.

      # A pool that GitHub Actions serves has no runner while it has no work.
      - alert: OrkNoRunners
        expr: max(ork_jobs_queued) > 0 unless max(ork_runners_online) > 0
        for: 15m
        labels: {severity: critical}
        annotations:
          summary: Jobs are queued, and no runner is online.
          description: See `ork runners`, and the runners' own logs.

      - alert: OrkJobsWait
        expr: max(ork_job_queue_age_seconds) > 1800
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A job has waited {{ $value | humanizeDuration }} for a runner.
          description: Add runners, or one with the labels that the goal asks for.

      # Each replica reports what it last saw, and the lowest is the newest.
      - alert: OrkGitHubQuotaLow
        expr: min by (installation, resource) (ork_github_quota_remaining / ork_github_quota_limit) < 0.1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Installation {{ $labels.installation }} has {{ $value | humanizePercentage }} of its {{ $labels.resource }} quota left.
          description: At none, ork waits until GitHub's hour ends. Look for another user of the App's key.
