"""Usage: buckets.py ENDPOINT BUCKET. Checks a bucket as people do with boto3's defaults, and prints what it saw, as JSON."""

import http.client
import json
import sys
from urllib.parse import urlsplit

import boto3

endpoint, name = sys.argv[1:]
bucket = boto3.resource("s3", endpoint_url=endpoint).Bucket(name)
s3 = bucket.meta.client
KEY = "a b/é+&.txt"


def presign(operation, seconds=60, **parameters):
    return s3.generate_presigned_url(operation, {"Bucket": name, **parameters}, ExpiresIn=seconds)


def send(url, method="GET", body=None, headers=None):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.netloc)
    connection.request(method, parts.path + "?" + parts.query, body, headers or {})
    reply = connection.getresponse()
    return reply, reply.read().decode()


def outcome(url, *request):
    reply, text = send(url, *request)
    return f"{reply.status} {text.partition('<Code>')[2].partition('<')[0]}".strip()


bucket.create()
upload = presign("put_object", Key=KEY, ContentType="text/plain", Metadata={"by": "url"})
put = outcome(upload, "PUT", b"x" * 200_000, {"Content-Type": "text/plain"})
for key in ("b", "c"):
    bucket.Object(key).copy_from(CopySource={"Bucket": name, "Key": KEY})
plain = presign("get_object", Key=KEY)
reply, text = send(
    presign("get_object", Key=KEY, ResponseContentType="text/csv", ResponseContentDisposition='attachment; filename="a b"')
)

seen = {
    "sigV2": "AWSAccessKeyId=" in plain,
    "put": put,
    "keys": [listed.key for listed in bucket.objects.page_size(2)],
    "copiedMetadata": bucket.Object("c").metadata,
    "read": [len(text), reply.getheader("Content-Type"), reply.getheader("Content-Disposition")],
    "listed": outcome(presign("list_objects")),
    "expired": outcome(presign("get_object", -1, Key=KEY)),
    "lineBreak": outcome(presign("get_object", Key=KEY, ResponseContentType="a\r\nSet-Cookie: b")),
    "changed": [
        outcome(plain.replace("a%20b/%C3%A9%2B%26.txt", "b")),
        outcome(plain.replace("Expires=", "Expires=1")),
        outcome(plain + "&response-content-type=text/html"),
        outcome(plain + "&tagging"),
        outcome(upload + "&X-Amz-Copy-Source=" + name + "/b&x-amz-metadata-directive=COPY", "PUT", None, {"Content-Type": "text/plain"}),
    ],
}
print(json.dumps(seen))
