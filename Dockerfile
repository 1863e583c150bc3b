FROM node:22-slim AS dashboard
WORKDIR /src/frontend
COPY frontend/package.json frontend/package-lock.json ./
RUN npm ci
COPY frontend/ ./
RUN npm run build

FROM python:3.11-slim
ENV PYTHONUNBUFFERED=1 KUBESIM_HOME=/data
RUN useradd --system --uid 10001 kubesim && install -d -o kubesim /data
WORKDIR /app
COPY requirements.txt ./
RUN pip install --no-cache-dir -r requirements.txt
COPY manage.py ./
COPY examples/ examples/
COPY simulation/ simulation/
COPY kubesimweb/ kubesimweb/
COPY --from=dashboard /src/kubesimweb/static/dashboard/ kubesimweb/static/dashboard/
RUN python -m compileall -q simulation kubesimweb
USER kubesim
EXPOSE 8000
CMD ["python", "-m", "kubesimweb", "serve", "--host", "0.0.0.0"]
