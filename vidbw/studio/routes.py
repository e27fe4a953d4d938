"""Carry requests to the studio's methods, and their answers and errors back."""

import json
import logging
import mimetypes
from collections.abc import Callable
from pathlib import Path

from pydantic import ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from vidbw.errors import UsageError, VidbwError
from vidbw.studio.api import Studio
from vidbw.studio.pictures import EncodedImage

MAX_REQUEST = 64 * 2**20

# Windows' registry may call scripts plain text, which browsers refuse to run.
mimetypes.add_type("text/javascript", ".js")


def application(studio: Studio, prefix: str) -> Starlette:
    """Return the app that serves the page at `prefix`, and each method at `prefix`/api/NAME."""
    reads: list[Callable[..., object]] = [
        *(studio.about, studio.files, studio.open, studio.frame, studio.filmstrip),
        *(studio.thumbnail, studio.task, studio.motion_frame),
    ]
    actions: list[Callable[..., object]] = [
        *(studio.save, studio.suggest, studio.propose, studio.cut_out, studio.preview),
        *(studio.start_trial, studio.start_motion, studio.start_job, studio.cancel),
        *(studio.command, studio.save_job, studio.lacks_subject),
    ]
    routes = [
        *(_route(handler, "GET", studio) for handler in reads),
        *(_route(handler, "POST", studio) for handler in actions),
        # Some installers link each file to their cache.
        Mount(
            "/",
            StaticFiles(directory=Path(__file__).with_name("page"), html=True, follow_symlink=True),
        ),
    ]
    return Starlette(routes=[Mount(prefix, routes=routes)], max_body_size=MAX_REQUEST)


def _route(handler: Callable[..., object], method: str, studio: Studio) -> Route:
    checked = validate_call(handler)

    async def endpoint(request: Request) -> Response:
        try:
            return _response(await run_in_threadpool(checked, **await _arguments(request)))
        except ClientDisconnect:
            return _response(None)
        except ValidationError as error:
            first = error.errors()[0]
            place = ".".join(map(str, first["loc"]))
            return _response({"error": f"{place}: {first['msg']}"}, 400)
        except (VidbwError, OSError) as error:
            return _response({"error": studio.folder.explain(error)}, 400)
        except Exception as error:
            logging.getLogger("vidbw").exception("the studio failed")
            return _response({"error": studio.folder.explain(error)}, 500)

    return Route(f"/api/{handler.__name__}", endpoint, methods=[method])


async def _arguments(request: Request) -> dict[str, object]:
    if request.method != "POST":
        return dict(request.query_params)
    try:
        return {**json.loads(await request.body())}
    except (ValueError, TypeError, RecursionError):
        raise UsageError("the request is not a JSON object") from None


def _response(answer: object, status: int = 200) -> Response:
    if answer is None:
        return Response(status_code=204)
    if isinstance(answer, EncodedImage):
        return Response(answer.data, media_type=answer.media_type)
    return Response(
        json.dumps(answer, separators=(",", ":")), status, media_type="application/json"
    )
