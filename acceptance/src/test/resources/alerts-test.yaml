# For "promtool test rules". In each case all is well for ten minutes, and then one thing goes wrong.
rule_files: [../../../../deploy/prometheus/alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'millrace_stream_iterator_age_seconds{account="a",region="r",stream="s"}', values: 0x9 600x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceIteratorAgeHigh"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_stream_incoming_records_total{account="a",region="r",stream="s"}', values: 0+9x50}
      - {series: 'millrace_stream_outgoing_records_total{account="a",region="r",stream="s"}', values: 0+9x9 81x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceReadersStopped"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_consumer_lag_seconds{account="a",region="r",stream="s",consumer="c"}', values: 0x9 90x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceFanOutLagHigh"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_stream_incoming_records_total{account="a",region="r",stream="s"}', values: 0+9x50}
      - {series: 'millrace_consumer_subscriptions{account="a",region="r",stream="s",consumer="c"}', values: 1x9 0x40}
      - {series: 'millrace_consumer_events_total{account="a",region="r",stream="s",consumer="c"}', values: 0+9x9 81x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceConsumerGone"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_stream_write_throttled_records_total{account="a",region="r",stream="s"}', values: 0x9 5+5x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceWritesThrottled"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_stream_read_throttled_calls_total{account="a",region="r",stream="s"}', values: 0x9 5+5x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceReadsThrottled"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_delivery_freshness_seconds{account="a",region="r",kind="channel",name="c"}', values: 280x9 300+60x40}
      - {series: 'millrace_delivery_buffer_seconds{account="a",region="r",kind="channel",name="c"}', values: 300x50}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceDeliveryStuck"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_delivery_failing{account="a",region="r",kind="channel",name="c"}', values: 0x9 1x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceDeliveryFailing"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_delivery_failed_records_total{account="a",region="r",kind="channel",name="c",reason="x"}', values: _x35 1x10}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceDeadLetters"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_expired_records_total{instance="n"}', values: 0x35 3x10}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceRecordsExpired"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_firehose_throttled_records_total{account="a",region="r",name="f"}', values: 0x9 5+5x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceFirehoseThrottled"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_serving', values: 1x9 0x40}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceNodeNotServing"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_disk_free_bytes', values: 50x9 5x40}
      - {series: 'millrace_disk_size_bytes', values: 100x50}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceDiskFilling"}', value: 1}]
  - interval: 1m
    input_series:
      - {series: 'millrace_fsync_seconds_sum', values: 0+1x9 60+50x40}
      - {series: 'millrace_fsync_seconds_count', values: 0+100x50}
    promql_expr_test:
      - {expr: count(ALERTS), eval_time: 9m, exp_samples: []}
      - expr: count by (alertname) (ALERTS{alertstate="firing"})
        eval_time: 40m
        exp_samples: [{labels: '{alertname="MillraceSlowFsync"}', value: 1}]
