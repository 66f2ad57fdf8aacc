apiVersion: v2
name: paperseal
description: Makes scans searchable on Apache Kafka, and signs every step.
type: application
version: 0.1.0
appVersion: "0.1.0"
kubeVersion: ">=1.29.0-0"
