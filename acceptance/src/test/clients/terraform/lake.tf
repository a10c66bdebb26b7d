# What a Firehose stream is usually declared with. It uses the example's provider.tf.

variable "revision" {
  type = number
}

locals {
  role_arn = "arn:aws:iam::000000000000:role/archiver"
  tags     = { revision = var.revision, "since-${var.revision}" = "yes" }
}

resource "aws_s3_bucket" "lake" {
  bucket        = "lake"
  force_destroy = true
  tags          = local.tags
}

resource "aws_glue_registry" "web" {
  registry_name = "web"
  description   = "Revision ${var.revision}"
  tags          = local.tags
}

resource "aws_glue_schema" "clicks" {
  schema_name       = "clicks"
  registry_arn      = aws_glue_registry.web.arn
  data_format       = "AVRO"
  compatibility     = "BACKWARD"
  schema_definition = jsonencode({ type = "record", name = "click", fields = [{ name = "page", type = "string", default = "/${var.revision}" }] })
  tags              = local.tags
}

resource "aws_glue_catalog_database" "web" {
  name = "web"
  tags = local.tags
}

resource "aws_glue_catalog_table" "clicks" {
  database_name = aws_glue_catalog_database.web.name
  name          = "clicks"
  description   = "Revision ${var.revision}"

  storage_descriptor {
    columns {
      name = "page"
      type = "string"
    }
  }
}

resource "aws_kinesis_firehose_delivery_stream" "parquet" {
  name        = "parquet"
  destination = "extended_s3"

  server_side_encryption {
    enabled = var.revision % 2 == 1
  }

  extended_s3_configuration {
    bucket_arn     = aws_s3_bucket.lake.arn
    role_arn       = local.role_arn
    buffering_size = 64 + var.revision

    data_format_conversion_configuration {
      input_format_configuration {
        deserializer {
          open_x_json_ser_de {}
        }
      }
      output_format_configuration {
        serializer {
          parquet_ser_de {}
        }
      }
      schema_configuration {
        database_name = aws_glue_catalog_table.clicks.database_name
        table_name    = aws_glue_catalog_table.clicks.name
        role_arn      = local.role_arn
      }
    }
  }
}

resource "aws_kinesis_firehose_delivery_stream" "search" {
  name        = "search"
  destination = "opensearch"

  opensearch_configuration {
    cluster_endpoint = "https://search.test"
    index_name       = "clicks-${var.revision}"
    role_arn         = local.role_arn

    s3_configuration {
      bucket_arn = aws_s3_bucket.lake.arn
      role_arn   = local.role_arn
    }
  }
}

resource "aws_kinesis_stream" "encrypted" {
  name            = "encrypted"
  shard_count     = 1
  encryption_type = "KMS"
  kms_key_id      = "alias/revision-${var.revision}"
}
