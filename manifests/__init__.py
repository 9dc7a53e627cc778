"""The paper's published figures and the manifests' JSON Schemas."""
