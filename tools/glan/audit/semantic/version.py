"""Whether an encoder has changed, without the seconds that loading it takes."""

from pathlib import Path

from glan.digests import digest_of, quick_digest


def encoder_version(name: str) -> str:
    if Path(name).is_dir():
        return digest_of(
            [quick_digest(path) for path in sorted(Path(name).rglob("*")) if path.is_file()]
        )
    from huggingface_hub import hf_hub_download

    try:
        return f"{name}@{Path(hf_hub_download(name, 'config.json')).parent.name}"
    except Exception:  # loading the encoder reports it
        return name
