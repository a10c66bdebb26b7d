"""A Lambda function for a stream of orders. It runs unchanged on AWS."""

import base64
import json
import logging

log = logging.getLogger()
log.setLevel(logging.INFO)


def handler(event, context):
    for record in event["Records"]:
        try:
            ship(json.loads(base64.b64decode(record["kinesis"]["data"])))
        except (ValueError, KeyError) as error:
            log.warning("Cannot ship: %r", error)
            # All from this record on comes again, so going on would ship the later orders twice.
            return {"batchItemFailures": [{"itemIdentifier": record["kinesis"]["sequenceNumber"]}]}
    return {"batchItemFailures": []}


def ship(order):
    log.info("Shipping order %s to %s", order["id"], order["city"])
