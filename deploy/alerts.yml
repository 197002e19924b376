# Prometheus alert rules. For each, `millrace why` on that machine gives the cause and what to run.
groups:
  - name: millrace
    rules:
      - alert: MillraceDown
        expr: up{job="millrace"} == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.instance }} does not answer.'}
      - alert: MillraceStoreFull
        expr: millrace_store_free_bytes == 0
        labels: {severity: critical}
        annotations: {summary: 'The store is full, and refuses entries.'}
      - alert: MillraceAppendsRefused
        expr: increase(millrace_stream_refused_full_total[5m]) > 0
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.stream }} has refused entries for lack of space.'}
      - alert: MillraceLanesNotDrained
        expr: millrace_stream_lane_backlog_entries > 0 and rate(millrace_stream_appends_total[1m]) == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: 'What producers send to {{ $labels.stream }} is not reaching it.'}
      - alert: MillraceScheduleOverdue
        expr: millrace_stream_scheduled_overdue_seconds > 60
        for: 1m
        labels: {severity: critical}
        annotations: {summary: 'Scheduled entries of {{ $labels.stream }} are due, and not being appended.'}
      - alert: MillraceStoreFilling
        expr: predict_linear(millrace_store_free_bytes[30m], 4 * 3600) < 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: 'The store will be full within four hours.'}
      - alert: MillraceNotSyncing
        expr: millrace_stream_unsynced_entries > 0 and millrace_stream_sync_age_seconds > 30
        for: 1m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.stream }} is not being synced.'}
      - alert: MillraceBackPressure
        expr: increase(millrace_stream_back_pressured_total[5m]) > 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.stream }} refuses commits at a limit.'}
      - alert: MillraceGroupBehind
        expr: millrace_group_lag_seconds > 60
        for: 2m
        labels: {severity: warning}
        annotations: {summary: 'Group {{ $labels.group }} of {{ $labels.stream }} is over a minute behind.'}
      - alert: MillraceEntryStuck
        expr: millrace_group_oldest_pending_seconds > 300
        for: 2m
        labels: {severity: warning}
        annotations: {summary: 'Group {{ $labels.group }} of {{ $labels.stream }} has held an entry for five minutes.'}
      - alert: MillraceDeadLetters
        expr: increase(millrace_group_dead_letters_total[10m]) > 0
        labels: {severity: warning}
        annotations: {summary: 'Group {{ $labels.group }} of {{ $labels.stream }} has new dead letters.'}
      - alert: MillraceEntriesLost
        expr: increase(millrace_group_trimmed_unread_total[10m]) + increase(millrace_group_trimmed_pending_total[10m]) > 0
        labels: {severity: critical}
        annotations: {summary: 'Trimming took entries that group {{ $labels.group }} of {{ $labels.stream }} had not handled.'}
      - alert: MillraceArchiveFailing
        expr: millrace_reader_failing == 1
        for: 2m
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.reader }} of {{ $labels.stream }} is failing, and holds retention back.'}
      - alert: MillraceNoMajority
        expr: millrace_cluster_in_touch == 0
        for: 15s
        labels: {severity: critical}
        annotations: {summary: '{{ $labels.instance }} is not in touch with a majority.'}
      - alert: MillraceMemberSilent
        expr: millrace_cluster_member_silence_seconds > 30
        labels: {severity: warning}
        annotations: {summary: 'Member {{ $labels.member }} is silent. Another loss may stop the cluster.'}
      - alert: MillraceFailedLogins
        expr: increase(millrace_gateway_failed_logins_total[5m]) > 20
        labels: {severity: warning}
        annotations: {summary: 'Many logins are failing. The log has their addresses.'}
