# Two triggers: one with every default, and one with every setting. It uses the example's provider.tf.

variable "plain_stream_arn" {
  type = string
}

variable "tuned_stream_arn" {
  type = string
}

variable "function_arn" {
  type = string
}

variable "revised" {
  type    = bool
  default = false
}

resource "aws_lambda_event_source_mapping" "plain" {
  event_source_arn  = var.plain_stream_arn
  function_name     = var.function_arn
  starting_position = "TRIM_HORIZON"
  enabled           = !var.revised
}

resource "aws_lambda_event_source_mapping" "tuned" {
  event_source_arn                   = var.tuned_stream_arn
  function_name                      = var.function_arn
  starting_position                  = "AT_TIMESTAMP"
  starting_position_timestamp        = "2020-01-02T03:04:05Z"
  batch_size                         = var.revised ? 20 : 10
  maximum_batching_window_in_seconds = var.revised ? 0 : 1
  parallelization_factor             = var.revised ? 3 : 2
  maximum_retry_attempts             = var.revised ? -1 : 0
  maximum_record_age_in_seconds      = var.revised ? -1 : 3600
  bisect_batch_on_function_error     = !var.revised
  function_response_types            = var.revised ? [] : ["ReportBatchItemFailures"]
  tags                               = var.revised ? { team = "data" } : { team = "web", stage = "trial" }

  dynamic "filter_criteria" {
    for_each = var.revised ? [] : [1]
    content {
      filter {
        pattern = jsonencode({ data = { wanted = [true] } })
      }
    }
  }

  dynamic "destination_config" {
    for_each = var.revised ? [] : [1]
    content {
      on_failure {
        destination_arn = "arn:aws:s3:::failures"
      }
    }
  }
}
