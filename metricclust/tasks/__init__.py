"""The jobs other than `cluster`, one module for each verb."""
