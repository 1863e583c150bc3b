"""The shapes that a result answers in. They are plain JSON, and serve as API schemas too.

Big answers are columns: lists of one length, with a cell per item. Amounts are millicores for
CPU and whole units for the rest, with shares of a GPU as fractions. `None` means unknown.
"""

from simulation.model.summary import SummaryView as SummaryView
from simulation.results.views.instants import EventRow as EventRow
from simulation.results.views.instants import EventRows as EventRows
from simulation.results.views.instants import Frame as Frame
from simulation.results.views.instants import NodeChange as NodeChange
from simulation.results.views.instants import NodeMetrics as NodeMetrics
from simulation.results.views.instants import NodeMetricsPage as NodeMetricsPage
from simulation.results.views.instants import NodeRow as NodeRow
from simulation.results.views.instants import NodeRows as NodeRows
from simulation.results.views.instants import Page as Page
from simulation.results.views.instants import PodChange as PodChange
from simulation.results.views.instants import PodMetrics as PodMetrics
from simulation.results.views.instants import PodMetricsPage as PodMetricsPage
from simulation.results.views.instants import PodRow as PodRow
from simulation.results.views.instants import PodRows as PodRows
from simulation.results.views.instants import QueueMetrics as QueueMetrics
from simulation.results.views.instants import Story as Story
from simulation.results.views.instants import StoryStep as StoryStep
from simulation.results.views.instants import Utilization as Utilization
from simulation.results.views.instants import WaitingGroup as WaitingGroup
from simulation.results.views.spans import Availability as Availability
from simulation.results.views.spans import Band as Band
from simulation.results.views.spans import Bars as Bars
from simulation.results.views.spans import Density as Density
from simulation.results.views.spans import GpuSeries as GpuSeries
from simulation.results.views.spans import Mark as Mark
from simulation.results.views.spans import NodeSpans as NodeSpans
from simulation.results.views.spans import Overview as Overview
from simulation.results.views.spans import RangeStatistics as RangeStatistics
from simulation.results.views.spans import ResourceSeries as ResourceSeries
from simulation.results.views.spans import SegmentColumns as SegmentColumns
from simulation.results.views.spans import Series as Series
from simulation.results.views.spans import Timeline as Timeline
from simulation.results.views.words import BarState as BarState
from simulation.results.views.words import Figures as Figures
from simulation.results.views.words import NodeState as NodeState
from simulation.results.views.words import Outcome as Outcome
from simulation.results.views.words import PodState as PodState
