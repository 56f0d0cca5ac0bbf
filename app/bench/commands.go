package main

var commandMeasures []measure
