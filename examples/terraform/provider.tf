terraform {
  required_providers {
    aws = {
      source  = "hashicorp/aws"
      version = "~> 6.46"
    }
  }
}

variable "endpoint" {
  description = "Where Millrace listens"
  type        = string
  default     = "http://127.0.0.1:4567"
}

provider "aws" {
  region                  = "us-east-1"
  access_key              = "test"
  secret_key              = "test"
  skip_metadata_api_check = true
  s3_use_path_style       = true

  # Millrace forwards nothing, so a call for a service that is not listed below fails there and never reaches AWS.
  # S3 Control needs this too: the provider puts the account's id in front of that endpoint's host.
  http_proxy  = var.endpoint
  https_proxy = var.endpoint

  endpoints {
    firehose  = var.endpoint
    glue      = var.endpoint
    iam       = var.endpoint
    kinesis   = var.endpoint
    lambda    = var.endpoint
    s3        = var.endpoint
    s3control = var.endpoint
    sts       = var.endpoint
  }
}
