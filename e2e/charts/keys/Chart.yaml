apiVersion: v2
name: keys
version: 1.0.0
