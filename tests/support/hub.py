"""As much of the Hub as huggingface_hub and datasets use to push and load, after their source."""

import base64
import hashlib
import json
import math
import re
import time
from urllib.parse import parse_qs, quote, unquote, urlencode, urlsplit

import yaml

from support.server import Loopback

_LICENCES = {"apache-2.0", "cc-by-4.0", "mit", "openrail", "other"}


def _is_large(name):
    return name.endswith((".parquet", ".png"))


def _oid(name, data):
    blob = b"blob %d\0%b" % (len(data), data)
    return hashlib.sha256(data).hexdigest() if _is_large(name) else hashlib.sha1(blob).hexdigest()


def _error(status, code, message="No."):
    return status, {"error": message}, {"X-Error-Code": code, "X-Error-Message": message}


def _validated(card):
    header = re.match(r"---\n(.*?)\n---", card, re.S)
    licences = (yaml.safe_load(header[1]) or {}).get("license", []) if header else []
    if set([licences] if isinstance(licences, str) else licences) <= _LICENCES:
        return 200, {"errors": [], "warnings": []}, {}
    return 400, {"errors": [{"message": f'"license" must be one of {sorted(_LICENCES)}'}]}, {}


class Hub(Loopback):
    token = "hf_loopbackSecretToken"
    page_size = 1000
    """Entries in a page of the tree, and the most files that a repo's own list names."""

    def __init__(self):
        self.commits, self.private, self.pull_requests = {}, {}, []
        self.blobs, self.uploads, self.requests = {}, [], []
        self.gated, self.limited_until = set(), 0.0
        self.faults = []
        """(pattern, status, whether the request takes effect first), each used once.

        A status of None drops the connection.
        """

    def files(self, repo):
        return list(self.commits[repo].values())[-1]

    def head(self, repo):
        return list(self.commits[repo])[-1]

    def put(self, repo, changes):
        """Commit files; None deletes one."""
        files = (self.files(repo) if repo in self.commits else {}) | changes
        history = self.commits.setdefault(repo, {})
        commit = hashlib.sha1(f"{repo} {len(history)}".encode()).hexdigest()
        history[commit] = {
            n: d.encode() if isinstance(d, str) else d for n, d in files.items() if d is not None
        }
        return commit

    def respond(self, method, path, headers, body):
        url = urlsplit(path)
        request = f"{method} {unquote(url.path)}"
        self.requests.append(request)
        if (wait := math.ceil(self.limited_until - time.monotonic())) > 0:
            return 429, {"error": "Too many requests"}, {"RateLimit": f'"api";r=0;t={wait}'}
        for fault in self.faults:
            if re.search(fault[0], request):
                self.faults.remove(fault)
                if fault[2]:
                    self._route(request, parse_qs(url.query), headers, body)
                return (
                    fault[1],
                    {"error": f"Injected for {headers.get('Authorization')}"},
                    {"Retry-After": 0},
                )
        return self._route(request, parse_qs(url.query), headers, body)

    def _route(self, request, query, headers, body):
        if request.startswith("PUT /upload/"):
            self.blobs[hashlib.sha256(body).hexdigest()] = body
            self.uploads.append(request)
            return 200, {}, {}
        if request == "POST /api/validate-yaml":
            return _validated(json.loads(body)["content"])
        is_write = re.match(r"POST .*/(create|preupload/|commit/|objects/batch)", request)
        if is_write and headers.get("Authorization") != f"Bearer {self.token}":
            return _error(403, "Forbidden", "The token may not write here")
        if request == "POST /api/repos/create":
            asked = json.loads(body)
            repo = f"{asked['organization']}/{asked['name']}"
            self.private[repo] = asked.get("private") or asked.get("visibility") == "private"
            self.put(repo, {".gitattributes": "*.parquet filter=lfs\n"})
            return 200, {"url": f"{self.url}/datasets/{repo}"}, {}
        found = re.fullmatch(
            r"\w+ (?:/api)?/datasets/([^/]+/[^/]+?)(?:\.git)?(?:/([\w-]+)/([^/]+)/?(.*))?", request
        )
        if not found or found[1] not in self.commits:
            return _error(404, "RepoNotFound")
        repo, action, revision, name = found.groups()
        if action == "info":
            return self._lfs_batch(json.loads(body))
        commit = self.head(repo) if revision in (None, "main") else revision
        if commit not in self.commits[repo]:
            return _error(404, "RevisionNotFound")
        files = self.commits[repo][commit]
        if action in (None, "revision"):
            siblings = [self._entry(name, files) | {"rfilename": name} for name in files]
            return 200, {"id": repo, "sha": commit, "siblings": siblings[: self.page_size]}, {}
        if action == "resolve":
            if repo in self.gated:
                return _error(403, "GatedRepo", "Access is restricted")
            return self._download(name, files, commit, headers)
        if action == "preupload":
            names = [file["path"] for file in json.loads(body)["files"]]
            modes = [
                {
                    "path": n,
                    "uploadMode": "lfs" if _is_large(n) else "regular",
                    "shouldIgnore": False,
                }
                for n in names
            ]
            return 200, {"files": modes}, {}
        if action == "commit":
            return self._commit(
                repo, list(map(json.loads, body.splitlines())), "create_pr" in query
            )
        paths = {
            "/".join(file.split("/")[:depth])
            for file in files
            for depth in range(1, file.count("/") + 2)
        }
        if action == "paths-info":
            paths &= set(parse_qs(body.decode())["paths"])
        elif name and name not in paths - files.keys():
            return _error(404, "EntryNotFound")
        else:
            below = r".+" if query.get("recursive", [""])[0].lower() == "true" else r"[^/]+"
            paths = {
                path
                for path in paths
                if re.fullmatch(re.escape(name + "/" if name else "") + below, path)
            }
        entries = [self._entry(path, files) for path in sorted(paths)]
        return self._page(entries, request.split(" ", 1)[1], query)

    def _page(self, entries, path, query):
        start = int(query.get("cursor", [0])[0])
        end = start + self.page_size
        following = f"{self.url}{quote(path)}?{urlencode(query | {'cursor': end}, doseq=True)}"
        return (
            200,
            entries[start:end],
            {"Link": f'<{following}>; rel="next"'} if entries[end:] else {},
        )

    def _entry(self, name, files):
        if name not in files:
            return {"type": "directory", "path": name, "oid": "0"}
        oid, size = _oid(name, files[name]), len(files[name])
        large = {"lfs": {"oid": oid, "sha256": oid, "size": size, "pointerSize": 130}}
        return {"type": "file", "path": name, "oid": oid, "size": size} | (
            large if _is_large(name) else {}
        )

    def _download(self, name, files, commit, headers):
        if name not in files:
            return _error(404, "EntryNotFound")
        data, known = files[name], {"ETag": f'"{_oid(name, files[name])}"', "X-Repo-Commit": commit}
        if span := re.fullmatch(r"bytes=(\d+)-(\d*)", headers.get("Range", "")):
            return 206, data[int(span[1]) : int(span[2] or len(data)) + 1], known
        return 200, data, known

    def _lfs_batch(self, asked):
        for blob in asked["objects"]:
            if blob["oid"] not in self.blobs:
                blob["actions"] = {"upload": {"href": f"{self.url}/upload/{blob['oid']}"}}
        return 200, {"transfer": "basic", "objects": asked["objects"]}, {}

    def _commit(self, repo, lines, as_pull_request):
        if lines[0]["value"].get("parentCommit") != self.head(repo):
            return _error(412, "PreconditionFailed", "A commit has happened since")
        contents = {
            "file": lambda value: base64.b64decode(value["content"]),
            "lfsFile": lambda value: self.blobs[value["oid"]],
            "deletedFile": lambda value: None,
        }
        changes = {
            line["value"]["path"]: contents[line["key"]](line["value"]) for line in lines[1:]
        }
        reply = {"commitOid": "0" * 40, "commitUrl": f"{self.url}/datasets/{repo}/commit/0"}
        if as_pull_request:
            self.pull_requests.append(changes)
            return 200, reply | {"pullRequestUrl": f"{self.url}/datasets/{repo}/discussions/1"}, {}
        return 200, reply | {"commitOid": self.put(repo, changes)}, {}
