"""The jobs beside `cluster`, one module for each verb."""
