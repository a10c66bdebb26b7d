/**
 * The parts of other AWS services that the KCL and the KPL need besides Kinesis: DynamoDB for leases, CloudWatch's
 * PutMetricData, and STS's GetCallerIdentity.
 */
package dev.millrace.companions;
