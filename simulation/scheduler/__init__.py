"""Decides where pods go. docs/plugins.md lists what is public.

A pod's shape is all of its spec and labels that scheduling reads. Pods of one template share a
shape, so most work is done once for each shape. A node's row is its index in every array.
"""

from simulation.model.pods import Pod as Pod
from simulation.scheduler.catalogue import load_plugin_file as load_plugin_file
from simulation.scheduler.catalogue import register as register
from simulation.scheduler.catalogue import scheduler_names as scheduler_names
from simulation.scheduler.classic import GenericScheduler as GenericScheduler
from simulation.scheduler.classic import fits_ports as fits_ports
from simulation.scheduler.classic import fits_resources as fits_resources
from simulation.scheduler.decisions import Placed as Placed
from simulation.scheduler.decisions import Unplaced as Unplaced
from simulation.scheduler.diagnosis import Rejection as Rejection
from simulation.scheduler.dispatcher import Dispatcher as Dispatcher
from simulation.scheduler.interfaces import MAX_SCORE as MAX_SCORE
from simulation.scheduler.interfaces import Choice as Choice
from simulation.scheduler.interfaces import NodeLocalPlugin as NodeLocalPlugin
from simulation.scheduler.interfaces import Plugin as Plugin
from simulation.scheduler.interfaces import PodLister as PodLister
from simulation.scheduler.interfaces import QueueOrder as QueueOrder
from simulation.scheduler.interfaces import Scheduler as Scheduler
from simulation.scheduler.interfaces import Unschedulable as Unschedulable
from simulation.scheduler.ranking import RankingScheduler as RankingScheduler
from simulation.scheduler.state.table import NodeTable as NodeTable
