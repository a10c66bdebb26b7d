"""Usage: round_trip.py ENDPOINT STREAM. Prints what boto3 saw, as JSON."""

import json
import sys

import boto3

endpoint, stream = sys.argv[1:]
kinesis = boto3.client("kinesis", endpoint_url=endpoint)

kinesis.create_stream(StreamName=stream, ShardCount=3)
kinesis.get_waiter("stream_exists").wait(StreamName=stream)
pages = kinesis.get_paginator("list_shards").paginate(StreamName=stream, PaginationConfig={"PageSize": 1})
shards = [shard["ShardId"] for page in pages for shard in page["Shards"]]

put = kinesis.put_record(StreamName=stream, PartitionKey="key", Data="één")
kinesis.put_records(StreamName=stream, Records=[{"PartitionKey": "key", "Data": data} for data in ("two", "")])
start = kinesis.get_shard_iterator(StreamName=stream, ShardId=put["ShardId"], ShardIteratorType="TRIM_HORIZON")
records = kinesis.get_records(ShardIterator=start["ShardIterator"])["Records"]

try:
    kinesis.describe_stream_summary(StreamName="absent")
    error = None
except kinesis.exceptions.ResourceNotFoundException as not_found:
    error = not_found.response["Error"]["Message"]

seen = {
    "shards": len(shards),
    "texts": [record["Data"].decode() for record in records],
    "arrivalMillis": round(records[0]["ApproximateArrivalTimestamp"].timestamp() * 1000),
    "error": error,
}
print(json.dumps(seen))
