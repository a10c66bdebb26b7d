data "aws_caller_identity" "current" {}

locals {
  # Millrace has no IAM. It checks the form of a role's ARN, and needs no such role.
  role_arn = "arn:aws:iam::${data.aws_caller_identity.current.account_id}:role/archiver"
}

resource "aws_kinesis_stream" "clicks" {
  name             = "clicks"
  shard_count      = var.shard_count
  retention_period = var.retention_hours
  tags             = var.tags
}

resource "aws_kinesis_stream_consumer" "dashboard" {
  name       = "dashboard"
  stream_arn = aws_kinesis_stream.clicks.arn
  tags       = var.tags
}

resource "aws_kinesis_resource_policy" "partner" {
  resource_arn = aws_kinesis_stream.clicks.arn
  policy = jsonencode({
    Version = "2012-10-17"
    Statement = [{
      Effect    = "Allow"
      Principal = { AWS = "arn:aws:iam::111122223333:root" }
      Action    = ["kinesis:DescribeStreamSummary", "kinesis:ListShards", "kinesis:GetShardIterator", "kinesis:GetRecords"]
      Resource  = aws_kinesis_stream.clicks.arn
    }]
  })
}

resource "aws_kinesis_firehose_delivery_stream" "archive" {
  name        = "archive"
  destination = "extended_s3"
  tags        = var.tags

  kinesis_source_configuration {
    kinesis_stream_arn = aws_kinesis_stream.clicks.arn
    role_arn           = local.role_arn
  }

  extended_s3_configuration {
    # A local bucket comes into being with the first stream that delivers to it.
    bucket_arn         = "arn:aws:s3:::archive"
    role_arn           = local.role_arn
    prefix             = var.prefix
    buffering_interval = var.buffer_seconds
    buffering_size     = var.buffer_megabytes
  }
}
