/**
 * The object store's interface, {@link dev.millrace.objects.Buckets}, and its value types. An object becomes visible
 * atomically when its writer commits. The subpackages implement it on local files and on an S3 service.
 */
package dev.millrace.objects;
