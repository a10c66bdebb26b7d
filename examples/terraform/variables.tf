variable "shard_count" {
  type    = number
  default = 1
}

variable "retention_hours" {
  type    = number
  default = 24
}

variable "tags" {
  type    = map(string)
  default = { team = "web", stage = "trial" }
}

variable "buffer_seconds" {
  type    = number
  default = 5
}

variable "buffer_megabytes" {
  type    = number
  default = 1
}

variable "prefix" {
  type    = string
  default = "clicks/"
}
