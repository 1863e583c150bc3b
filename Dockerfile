# Building the wheel also builds the dashboard, with a Node.js that it fetches.
FROM python:3.11-slim AS wheel
WORKDIR /src
COPY pyproject.toml README.md ./
COPY scripts/ scripts/
COPY frontend/ frontend/
COPY examples/ examples/
COPY simulation/ simulation/
COPY kubesimweb/ kubesimweb/
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheels .

FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 KUBESIM_HOME=/data XDG_CACHE_HOME=/data/cache
RUN useradd --uid 10001 kubesim && install -d -o kubesim -m 700 /data
WORKDIR /app
COPY requirements.txt manage.py ./
COPY --from=wheel /wheels/ /wheels/
# As constraints, the pins bring none of the development tools.
RUN pip install --no-cache-dir --constraint requirements.txt /wheels/*.whl
USER kubesim
EXPOSE 8000
CMD ["kubesim", "serve", "--host", "0.0.0.0"]
