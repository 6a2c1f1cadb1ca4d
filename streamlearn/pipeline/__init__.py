"""Readings in, states and graphs out. It opens no socket or file, and reads no clock."""

from streamlearn.pipeline.pipeline import IDLE_S, Pipeline
from streamlearn.pipeline.publisher import Publisher
from streamlearn.window.survey import SensorSurvey, Survey

__all__ = ["IDLE_S", "Pipeline", "Publisher", "SensorSurvey", "Survey"]
