/**
 * The stored form of a trigger, with its ARN, its execution role and the API's errors.
 * A trigger's position is not here: it is a delivery checkpoint.
 */
package dev.millrace.triggers.model;
